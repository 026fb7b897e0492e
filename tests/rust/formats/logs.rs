//! Logs in text: Zeek, W3C, syslog and CEF.
