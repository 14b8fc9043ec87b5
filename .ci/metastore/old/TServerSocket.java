package org.apache.thrift.transport;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;

/** Stands in for Thrift's class, since Hive before 4 cannot be told to listen on loopback alone. */
public class TServerSocket extends TServerTransport {
  private final int port;
  private ServerSocket socket;

  public TServerSocket(InetSocketAddress address) {
    port = address.getPort();
  }

  @Override
  public void listen() throws TTransportException {
    try {
      socket = new ServerSocket(port, 0, InetAddress.getLoopbackAddress());
    } catch (IOException e) {
      throw new TTransportException(e);
    }
  }

  @Override
  protected TSocket acceptImpl() throws TTransportException {
    try {
      return new TSocket(socket.accept());
    } catch (IOException e) {
      throw new TTransportException(e);
    }
  }

  @Override
  public void close() {
    try {
      socket.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
