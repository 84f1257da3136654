-- Analytic queries on the Sakila schema (MySQL).
SELECT f.rating, count(*) FROM film f
WHERE f.length BETWEEN 60 AND 120 AND EXISTS (
  SELECT 1 FROM inventory i JOIN rental r ON r.inventory_id = i.inventory_id
  WHERE i.film_id = f.film_id AND DATEDIFF(r.return_date, r.rental_date) > f.rental_duration)
GROUP BY f.rating;

SELECT co.country, YEAR(p.payment_date) AS y, SUM(p.amount)
FROM payment p, customer c, address a, city ci, country co
WHERE p.customer_id = c.customer_id AND c.address_id = a.address_id AND a.city_id = ci.city_id
  AND ci.country_id = co.country_id AND (co.country = 'France' OR co.country = 'Germany')
GROUP BY co.country, y;

SELECT SUM(CASE WHEN f.rating IN ('R', 'NC-17') THEN 1 ELSE 0 END), SUM(f.rental_rate * (1 - 0.1))
FROM film f JOIN film_category fc ON fc.film_id = f.film_id JOIN category c ON c.category_id = fc.category_id
WHERE c.name LIKE 'Do%' AND f.release_year >= '2005';

SELECT c.customer_id, SUM(p.amount) AS paid FROM customer c JOIN payment p ON p.customer_id = c.customer_id
WHERE c.active = '1' GROUP BY c.customer_id
HAVING paid > (SELECT AVG(amount) * 2 FROM payment);

SELECT a.last_name, COUNT(DISTINCT fa.film_id) FROM actor a JOIN film_actor fa ON fa.actor_id = a.actor_id
WHERE fa.film_id NOT IN (SELECT film_id FROM film WHERE description LIKE '%Drama%Shark%')
GROUP BY a.last_name;

SELECT title FROM film
WHERE (rating = 'G' AND length <= 90 AND rental_rate BETWEEN 0.99 AND 2.99)
   OR (rating = 'PG' AND length > 90 AND replacement_cost < 15.00)
UNION SELECT CONCAT(first_name, ' ', last_name) FROM actor WHERE CHAR_LENGTH(last_name) > 10;

SELECT r.rental_id FROM rental r LEFT JOIN payment p ON p.rental_id = r.rental_id
WHERE p.payment_id IS NULL AND r.return_date IS NULL AND r.rental_date + INTERVAL 30 DAY < '2006-02-14';
