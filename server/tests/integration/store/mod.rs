mod reading;
mod shares;
mod sweep;
mod uploads;
