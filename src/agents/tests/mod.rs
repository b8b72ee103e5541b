mod launching;
mod reading;
