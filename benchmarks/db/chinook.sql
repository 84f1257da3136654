-- Analytic queries on the Chinook schema (SQLite).
SELECT BillingCountry, strftime('%Y', InvoiceDate) AS year, sum(Total), avg(Total), count(*)
FROM Invoice WHERE InvoiceDate <= date('2013-12-01', '-90 days')
GROUP BY BillingCountry, year ORDER BY 1, 2;

SELECT t.Name, g.Name, t.UnitPrice FROM Track t, Genre g, MediaType m
WHERE t.GenreId = g.GenreId AND t.MediaTypeId = m.MediaTypeId AND m.Name LIKE '%AAC%'
  AND t.UnitPrice = (SELECT min(u.UnitPrice) FROM Track u WHERE u.GenreId = g.GenreId)
ORDER BY t.Name LIMIT 100;

SELECT i.InvoiceId, sum(l.UnitPrice * l.Quantity) AS revenue
FROM Customer c JOIN Invoice i ON i.CustomerId = c.CustomerId JOIN InvoiceLine l ON l.InvoiceId = i.InvoiceId
WHERE c.Country = 'Brazil' AND i.InvoiceDate < '2011-03-15'
GROUP BY i.InvoiceId ORDER BY revenue DESC LIMIT 10;

SELECT e.LastName, ar.Name, sum(l.Quantity)
FROM Employee e JOIN Customer c ON c.SupportRepId = e.EmployeeId JOIN Invoice i ON i.CustomerId = c.CustomerId
  JOIN InvoiceLine l ON l.InvoiceId = i.InvoiceId JOIN Track t ON t.TrackId = l.TrackId
  JOIN Album al ON al.AlbumId = t.AlbumId JOIN Artist ar ON ar.ArtistId = al.ArtistId
WHERE e.Country = c.Country AND i.InvoiceDate >= '2010-01-01' AND i.InvoiceDate < '2011-01-01'
GROUP BY e.LastName, ar.Name;

SELECT orders, count(*) FROM (
  SELECT c.CustomerId, count(i.InvoiceId) AS orders
  FROM Customer c LEFT JOIN Invoice i ON i.CustomerId = c.CustomerId AND i.BillingAddress NOT LIKE '%box%'
  GROUP BY c.CustomerId) per_customer
GROUP BY orders;

SELECT substr(Phone, 1, 3) AS code, count(*) FROM Customer c
WHERE substr(Phone, 1, 3) IN ('+49', '+33', '+55')
  AND NOT EXISTS (SELECT 1 FROM Invoice i WHERE i.CustomerId = c.CustomerId AND i.Total > 10)
GROUP BY code;

SELECT a.Title FROM Album a JOIN Track t USING (AlbumId)
GROUP BY a.AlbumId HAVING count(*) > 12 AND sum(t.Milliseconds) / 60000 BETWEEN 40 AND 80;

SELECT e.LastName, boss.LastName FROM Employee e LEFT JOIN Employee boss ON boss.EmployeeId = e.ReportsTo
WHERE boss.EmployeeId IS NULL OR julianday(e.HireDate) - julianday(boss.HireDate) < 0;
