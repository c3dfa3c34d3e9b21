"""What a site's own feeds, sitemaps and front pages say of its pages."""
