mod launching;
mod metering;
mod reading;
