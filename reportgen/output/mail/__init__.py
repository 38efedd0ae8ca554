"""Mail, on the standard library."""
