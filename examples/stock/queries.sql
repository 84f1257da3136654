SELECT product, sum(quantity) FROM stock GROUP BY product HAVING sum(quantity) < 10;
