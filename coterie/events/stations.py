"""RADIUS names an access point as the called station, which often has the SSID after a colon."""

NAME_AND_SSID = r"^([^:]*[^:\da-fA-F][^:]*):[^:]*$"
"""Its group is the access point, which is one place whatever its SSID.

An address with colons does not match. It loses its SSID later, when it becomes a pseudonym.
"""
