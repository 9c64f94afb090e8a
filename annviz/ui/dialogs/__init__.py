"""The few windows besides the main one. Training goes on behind them."""
