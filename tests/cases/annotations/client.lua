-- Drives `osscand lsp` from Neovim, and writes what the editor shows to seen.json.
local seen = {}
vim.cmd("edit story.c")
local client = vim.lsp.start_client({ cmd = { vim.env.OSSCAND, "lsp", "story.xml" } })
vim.lsp.buf_attach_client(0, client)

local function first_ranked()
  for _, diagnostic in ipairs(vim.diagnostic.get(0)) do
    if diagnostic.message:find("offload #1") then return diagnostic end
  end
end

local function note(name, is_due)
  vim.wait(20000, function() return first_ranked() ~= nil and is_due(first_ranked()) end, 10)
  local diagnostic = first_ranked()
  local line = vim.api.nvim_buf_get_lines(0, diagnostic.lnum, diagnostic.lnum + 1, true)[1]
  seen[name] = { line = diagnostic.lnum + 1, text = line:sub(diagnostic.col + 1), message = diagnostic.message }
  return diagnostic
end

local function ask(method, parameters)
  parameters.textDocument = { uri = vim.uri_from_bufnr(0) }
  return vim.lsp.buf_request_sync(0, "textDocument/" .. method, parameters, 20000)[client].result
end

local function publishes(action)
  local has_come, handler = false, vim.lsp.handlers["textDocument/publishDiagnostics"]
  vim.lsp.handlers["textDocument/publishDiagnostics"] = function(...) handler(...); has_come = true end
  action()
  vim.wait(20000, function() return has_come end, 10)
end

local opened = note("opened", function() return true end)
publishes(function()
  vim.api.nvim_buf_set_lines(0, -1, -1, true, { "// below" })
  vim.api.nvim_buf_set_lines(0, 0, 0, true, { "// one", "// two" })
end)
local moved = note("moved", function(now) return now.lnum ~= opened.lnum end)
local at = { line = moved.lnum, character = 0 }
seen.hover = ask("hover", { position = at }).contents.value
seen.lenses = ask("codeLens", {})
seen.hints = ask("inlayHint", { range = { start = at, ["end"] = at } })

vim.api.nvim_buf_set_lines(0, moved.lnum + 1, moved.lnum + 2, true, { "x[i] = sin(x[i]) + exp(-x[i]);" })
note("edited", function(now) return now.message:find("edited") end)
vim.cmd("write")
vim.fn.system({ vim.env.OSSCAND, "story.c", "--format", "xml", "-o", "story.xml" })
note("reloaded", function(now) return not now.message:find("edited") end)
vim.fn.writefile({ vim.fn.json_encode(seen) }, "seen.json")
