/* alglib DATA DIMS LIMIT: times ALGLIB's exact thin-plate fit, as fit.c does ours.
 * An alarm ends the process LIMIT seconds into the fit; 0 sets none. */
#include <libalglib/interpolation.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <sys/time.h>
#include <vector>

static void set_alarm(double seconds) {
  itimerval timer{};
  timer.it_value.tv_sec = static_cast<time_t>(seconds);
  timer.it_value.tv_usec = static_cast<suseconds_t>(1e6 * std::fmod(seconds, 1));
  setitimer(ITIMER_REAL, &timer, nullptr);
}

int main(int argc, char **argv) {
  if (argc != 4) {
    std::fputs("usage: alglib DATA DIMS LIMIT\n", stderr);
    return 2;
  }
  std::vector<double> numbers(std::filesystem::file_size(argv[1]) / sizeof(double));
  std::ifstream(argv[1], std::ios::binary)
      .read(reinterpret_cast<char *>(numbers.data()), numbers.size() * sizeof(double));
  const long dims = std::stol(argv[2]), count = numbers.size() / (dims + 1);
  const double *values = &numbers[count * dims];
  alglib::real_2d_array rows;
  rows.setlength(count, dims + 1);
  for (long i = 0; i < count; i++) {
    std::copy_n(&numbers[i * dims], dims, rows[i]);
    rows[i][dims] = values[i];
  }

  alglib::rbfmodel model;
  alglib::rbfreport report;
  set_alarm(std::stod(argv[3]));
  const auto start = std::chrono::steady_clock::now();
  alglib::rbfcreate(dims, 1, model);
  alglib::rbfsetpoints(model, rows);
  alglib::rbfsetalgothinplatespline(model, 0.0);
  alglib::rbfbuildmodel(model, report);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  set_alarm(0);
  if (report.terminationtype <= 0) {
    std::fprintf(stderr, "ALGLIB ended with code %td\n", report.terminationtype);
    return 1;
  }
  const auto [least, most] = std::minmax_element(values, values + count);
  std::printf("{\"fit\": %g, \"residual\": %g}\n", elapsed.count(),
              report.maxerror / (*most - *least));
}
