"""What the services share of Kafka: connection settings, topics and publishing."""
