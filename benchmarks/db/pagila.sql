-- Analytic queries on the Pagila schema (PostgreSQL).
WITH revenue AS (
  SELECT staff_id, sum(amount) AS total FROM payment
  WHERE payment_date >= DATE '2022-03-01' AND payment_date < DATE '2022-03-01' + INTERVAL '3 months'
  GROUP BY staff_id)
SELECT s.last_name, r.total FROM staff s JOIN revenue r ON r.staff_id = s.staff_id
WHERE r.total = (SELECT max(total) FROM revenue);

SELECT sum(f.replacement_cost) / 7.0 FROM film f JOIN language l ON l.language_id = f.language_id
WHERE f.rating > 'PG' AND f.length < (SELECT 0.5 * avg(g.length) FROM film g WHERE g.rating = f.rating);

SELECT c.last_name, count(*) FROM customer c JOIN rental r1 ON r1.customer_id = c.customer_id
WHERE r1.return_date > r1.rental_date + INTERVAL '7 days'
  AND EXISTS (SELECT 1 FROM rental r2 WHERE r2.inventory_id = r1.inventory_id AND r2.customer_id <> r1.customer_id)
  AND NOT EXISTS (SELECT 1 FROM rental r3 WHERE r3.inventory_id = r1.inventory_id
    AND r3.customer_id <> r1.customer_id AND r3.return_date IS NULL)
GROUP BY c.last_name;

SELECT date_trunc('month', rental_date), count(DISTINCT customer_id) FROM rental
WHERE extract(dow FROM rental_date) IN (0, 6) GROUP BY 1 HAVING count(*) >= 3;

SELECT title FROM (
  SELECT title, rank() OVER (PARTITION BY rating ORDER BY rental_rate DESC) AS place FROM film
  WHERE title ILIKE 'a%') ranked
WHERE place <= 2;

SELECT c.name, f.title FROM category c FULL JOIN film_category fc ON fc.category_id = c.category_id
  RIGHT JOIN film f ON f.film_id = fc.film_id
WHERE coalesce(f.original_language_id, f.language_id) <> 1;

SELECT email FROM customer WHERE activebool AND email ~ '^[a-z]+\.[a-z]+@sakila\.org$'
  AND store_id = ANY (SELECT store_id FROM inventory GROUP BY store_id HAVING count(*) > 1)
EXCEPT SELECT email FROM staff WHERE NOT active;
