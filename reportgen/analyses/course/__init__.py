"""The working of a first course in regression."""
