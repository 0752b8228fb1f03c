"""What self-contained HTML reports share. Each analysis keeps its own templates and charts."""
