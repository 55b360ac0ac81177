"""How often documents are rightly and wrongly named, and what the page costs."""
