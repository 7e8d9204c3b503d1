"""What every layer shares: records, geometry, masks, pictures and the declaration of a stage."""
