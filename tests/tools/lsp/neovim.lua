-- Works on the open DAG file as a user would, and prints what Neovim then showed, as JSON.

local seen = {}

local function wait_for(rules)
  local function has_them()
    local codes = vim.tbl_map(function(one) return one.code end, vim.diagnostic.get(0))
    return vim.deep_equal(codes, rules)
  end
  assert(vim.wait(120000, has_them, 20), "expected " .. vim.inspect(rules) .. vim.inspect(vim.diagnostic.get(0)))
end

local function go_to(text)
  assert(vim.fn.search("\\V" .. text, "cw") > 0, text)
end

local function ask(method)
  local client = vim.lsp.get_clients({ name = "leoflow" })[1]
  local place = vim.lsp.util.make_position_params(0, client.offset_encoding)
  return client:request_sync(method, place, 120000, 0).result
end

local function take_fix(title)
  vim.diagnostic.jump({ count = 1 })
  vim.lsp.buf.code_action({ apply = true, filter = function(one) return vim.startswith(one.title, title) end })
  wait_for({})
end

local function session()
  wait_for({ "unknown-argument" })
  local found = vim.diagnostic.get(0)[1]
  seen.marked = vim.api.nvim_buf_get_text(0, found.lnum, found.col, found.end_lnum, found.end_col, {})[1]
  go_to("retrys")
  seen.hover = ask("textDocument/hover").contents.value
  take_fix("Change to")

  vim.cmd([[silent %s/schedule=/schedule_interval=/]])
  wait_for({ "airflow2-removed" })
  take_fix("Rewrite")
  seen.text = table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, true), "\n") .. "\n"

  go_to("region }}")
  seen.completed = vim.tbl_map(function(one) return one.label end, ask("textDocument/completion").items)
end

local ended, failure = pcall(session)
io.stdout:write(ended and vim.json.encode(seen) or failure)
vim.cmd(ended and "qall!" or "cquit")
