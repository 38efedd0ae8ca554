"""The sections after page one. Each yields its blocks, or none when it has nothing to say."""
