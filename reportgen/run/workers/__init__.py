"""The processes and machines that a run can use."""
