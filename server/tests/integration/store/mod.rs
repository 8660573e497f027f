mod reading;
mod shares;
mod uploads;
