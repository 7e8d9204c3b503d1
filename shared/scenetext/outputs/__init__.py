"""What users take away from records: drawings, crops, masks, redacted copies and reports."""
