"""Many questions asked blindly, to find crashes, absurd figures and headlines at odds with their tables."""
