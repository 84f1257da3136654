CREATE TABLE warehouse (name varchar(20) PRIMARY KEY, region varchar(20) NOT NULL);
CREATE TABLE product (
    name varchar(20) PRIMARY KEY,
    price decimal(8, 2) NOT NULL CHECK (price > 0),
    discontinued date
);
CREATE TABLE stock (
    warehouse varchar(20) NOT NULL REFERENCES warehouse (name),
    product varchar(20) NOT NULL REFERENCES product (name),
    quantity integer NOT NULL CHECK (quantity >= 0),
    PRIMARY KEY (warehouse, product)
);
CREATE TABLE customer (
    id integer PRIMARY KEY,
    name varchar(40) NOT NULL,
    email varchar(60) NOT NULL UNIQUE CHECK (email LIKE '%_@_%'),
    credit decimal(10, 2),
    referrer integer REFERENCES customer (id)
);
CREATE TABLE orders (
    id integer PRIMARY KEY,
    customer integer NOT NULL REFERENCES customer (id),
    status varchar(10) NOT NULL CHECK (status IN ('open', 'shipped', 'cancelled')),
    placed date NOT NULL,
    shipped date,
    CHECK (shipped >= placed)
);
CREATE TABLE line (
    orders integer NOT NULL REFERENCES orders (id),
    product varchar(20) NOT NULL REFERENCES product (name),
    quantity integer NOT NULL CHECK (quantity BETWEEN 1 AND 99),
    PRIMARY KEY (orders, product)
);
