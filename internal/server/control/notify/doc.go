// Package notify owns notification configurations, and delivers what they report. It listens to runs, and changes none.
package notify
