"""A corpus in forms that other tools read: LLaVA's JSON with pictures, and Parquet."""
