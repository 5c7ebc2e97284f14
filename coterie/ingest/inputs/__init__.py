"""What existing apps and networks send, as events. Each file reads one sender's body.

An app's events name no user, since its token does. Only the fields that make an event are read.
"""
