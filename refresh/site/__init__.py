"""What is learned about a site from its pages together."""
