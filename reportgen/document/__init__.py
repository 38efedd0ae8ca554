"""What a report says and shows, as plain data. It reads a `Result`, and fits nothing."""
