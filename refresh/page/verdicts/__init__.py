"""Why a response is not taken as content."""
