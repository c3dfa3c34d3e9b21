"""The report of a period: what was published, edited and deleted, with the evidence."""
