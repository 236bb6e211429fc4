"""From a posterior to the values of the rows, and to statistics of the population."""
