"""Learn to predict a number when nobody recorded the number."""
