"""What a report says and shows. Code decides what to say; the catalogues supply the wording."""
