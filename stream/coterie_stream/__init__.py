"""The stream service: Faust agents that fold events from Kafka into the store."""
