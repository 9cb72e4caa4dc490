# LaplacesDemon's HARM on the full model: Rscript harm.R pairs.txt draws.txt seed
# It walks in log parameters with its adaptive step, which does far better than its defaults.
suppressMessages(library(LaplacesDemon))
arguments <- commandArgs(TRUE)
pairs <- read.table(arguments[1])
set.seed(as.integer(arguments[3]))
x <- pairs[[1]]
n <- length(x)
rates <- 2 + c(sum(x), sum(pairs[[2]]), sum(x * pairs[[2]]))
data <- list(N = n, mon.names = "LP", parm.names = c("u1", "u2", "u3"))
model <- function(parm, data) {
  theta <- exp(parm)
  lp <- sum(log(theta[2] + theta[3] * x)) + n * parm[1] + 2 * sum(parm) - sum(rates * theta)
  list(LP = lp, Dev = -2 * lp, Monitor = lp, yhat = 0, parm = parm)
}
chain <- function(number) {
  fit <- LaplacesDemon(model, data, log(n / rates / c(1, 2, 2)), Iterations = 11000,
                       Status = 11000, Thinning = 10, Algorithm = "HARM",
                       Specs = list(alpha.star = 0.234, B = NULL))
  exp(tail(fit$Posterior1, 1000))
}
invisible(capture.output(seconds <- system.time(chains <- lapply(1:4, chain))[["elapsed"]]))
write.table(do.call(rbind, chains), arguments[2], row.names = FALSE, col.names = FALSE)
cat(seconds)
