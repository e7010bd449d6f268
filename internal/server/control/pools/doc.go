// Package pools owns agent pools, and the agents that have registered with them. Which job an agent gets is for package dispatch.
package pools
