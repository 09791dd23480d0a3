"""What counts say about new data: intervals, comparisons and forecasts."""
