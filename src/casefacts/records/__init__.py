"""What a case knows: events, the records that they give rise to, and the fold from one to the other."""
