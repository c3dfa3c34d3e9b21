"""What users have set in the dashboard, which is kept with the store and not in their settings."""
