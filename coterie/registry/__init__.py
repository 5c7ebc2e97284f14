"""What a deployment knows apart from events: studies, rosters, tokens and erasure marks."""
