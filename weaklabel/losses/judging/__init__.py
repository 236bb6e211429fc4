"""Labels that judges give: their noise, and what they say of the rows."""
