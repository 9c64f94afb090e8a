"""Files and data in memory as tables. These import pandas, which is slow, so import them only when needed."""
