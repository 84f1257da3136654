//! Runs programs without network and with writes kept to one folder.
