mod paths;
mod textbook;
