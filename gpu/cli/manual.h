// The manual page, made of the command's own help so that the two cannot differ.
#pragma once

#include <CLI/CLI.hpp>
#include <iostream>
#include <string>

namespace j2kcuda::cli {

inline std::string to_roff(const std::string& text) {
  std::string escaped = "\\&";
  for (const char letter : text) {
    if (letter == '-' || letter == '\\') escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

inline std::string describe(const CLI::Option& option) {
  const std::string fallback = option.get_default_str();
  const std::string type = option.get_type_name();
  const size_t choices = type.find('{');
  std::string heading = option.get_name();
  for (const std::string& name : option.get_fnames()) heading += ", --" + name;
  if (!option.get_positional() && option.get_expected_min() > 0)
    heading += " " + (choices == std::string::npos ? "VALUE" : type.substr(choices));
  return ".TP\n.B " + to_roff(heading) + "\n" + to_roff(option.get_description()) +
         (fallback.empty() ? "" : ". The default is " + fallback) + ".\n";
}

inline void print_subcommand(const CLI::App& command) {
  std::string usage = "j2kcuda " + command.get_name();
  std::string operands;
  std::string options;
  for (const CLI::Option* option : command.get_options()) {
    if (option == command.get_help_ptr() || option->get_group().empty()) continue;
    if (option->get_required())
      usage += " " + option->get_name() + (option->get_positional() ? "" : " VALUE");
    (option->get_positional() ? operands : options) += describe(*option);
  }
  std::cout << ".SS " << to_roff(usage) << " [OPTION...]\n"
            << to_roff(command.get_description()) << ".\n"
            << operands << options;
}

inline void print_manual(const CLI::App& app) {
  std::cout << ".TH J2KCUDA 1 \"\" \"j2kcuda " J2KCUDA_VERSION "\"\n.ad l\n"
            << ".SH NAME\nj2kcuda \\- JPEG 2000 and HTJ2K on NVIDIA GPUs\n"
            << ".SH SYNOPSIS\n.B j2kcuda\nCOMMAND IN [OUT] [OPTION...]\n"
            << ".SH DESCRIPTION\n"
            << to_roff(app.get_description()) << "\n.PP\n"
            << to_roff(app.get_footer()) << "\n.SH COMMANDS\n";
  for (const CLI::App* command : app.get_subcommands({})) print_subcommand(*command);
  std::cout << ".SH SEE ALSO\n.BR gst\\-inspect\\-1.0 (1)\nfor the plugin j2kcuda, and\n.I command.md\n"
            << "in the documentation, which is installed under\n.IR share/doc/j2kcuda .\n";
}

}  // namespace j2kcuda::cli
