"""What a page says of itself: its title, dates, author, topics, files and terms of use."""
