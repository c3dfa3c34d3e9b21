"""The crawler's own state: URLs, sites, links, jobs and counts."""
