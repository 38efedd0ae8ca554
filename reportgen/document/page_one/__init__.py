"""Page one, which is complete in itself."""
