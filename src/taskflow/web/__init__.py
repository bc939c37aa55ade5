"""What the two HTTP faces share."""
