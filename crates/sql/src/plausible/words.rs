//! Words that values are made of. All are lower-case or capitalised ASCII, so that no collation
//! holds two of one list equal.

pub const GIVEN: &[&str] = &[
    "Ada", "Ben", "Carla", "Dev", "Elena", "Farid", "Grace", "Hiro", "Ines", "Jonas", "Kemi",
    "Liam", "Mina", "Noor", "Oscar", "Priya", "Quinn", "Rosa", "Sven", "Tara", "Umar", "Vera",
    "Wei", "Yuki", "Zoe",
];
pub const FAMILY: &[&str] = &[
    "Adams", "Berg", "Chen", "Diaz", "Evans", "Fischer", "Garcia", "Haddad", "Ito", "Jensen",
    "Kim", "Lopez", "Moreau", "Novak", "Okafor", "Patel", "Rossi", "Silva", "Tanaka", "Ueda",
    "Varga", "Weber", "Young",
];
pub const ADJECTIVES: &[&str] = &[
    "Amber", "Bright", "Calm", "Early", "Fresh", "Golden", "Green", "Little", "Modern", "North",
    "Plain", "Quiet", "Rapid", "Silver", "Steady", "Urban", "Wild",
];
pub const NOUNS: &[&str] = &[
    "Anchor", "Basket", "Bridge", "Cedar", "Compass", "Field", "Garden", "Harbor", "Island",
    "Kettle", "Lantern", "Maple", "Meadow", "Orchard", "Pebble", "River", "Summit", "Valley",
    "Willow",
];
pub const CITIES: &[&str] = &[
    "Austin", "Bergen", "Busan", "Cork", "Denver", "Ghent", "Kyoto", "Leeds", "Lima", "Lyon",
    "Nairobi", "Osaka", "Perth", "Porto", "Pune", "Quebec", "Turin",
];
pub const COUNTRIES: &[&str] = &[
    "Brazil", "Canada", "France", "Germany", "India", "Italy", "Japan", "Kenya", "Mexico",
    "Norway", "Spain",
];
pub const COUNTRY_CODES: &[&str] =
    &["BR", "CA", "FR", "DE", "IN", "IT", "JP", "KE", "MX", "NO", "ES"];
pub const REGIONS: &[&str] = &["North", "South", "East", "West", "Central", "Coastal", "Highland"];
pub const CURRENCIES: &[&str] = &["USD", "EUR", "JPY", "GBP", "KRW", "CHF", "CAD"];
pub const LANGUAGES: &[&str] = &["en", "de", "fr", "es", "ja", "ko", "pt"];
pub const ZONES: &[&str] = &["UTC", "Europe/Paris", "Asia/Tokyo", "America/Chicago", "Asia/Seoul"];
pub const STATES: &[&str] = &["active", "pending", "closed", "draft", "archived"];
pub const KINDS: &[&str] = &["standard", "basic", "premium", "internal", "custom"];
pub const COLOURS: &[&str] = &["red", "green", "blue", "amber", "grey", "violet", "teal"];
