"""What each picture shows, with its title, caption and alternative text."""
